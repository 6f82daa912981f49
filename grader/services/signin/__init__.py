"""How a person proves who they are to a page: passwords, one-time links and sign-ins."""
