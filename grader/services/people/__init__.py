"""An administrator exports or erases all that is stored about one person."""
