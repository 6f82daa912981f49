"""What every service uses: the site, rights, input checks, paging, the audit log and jobs."""
