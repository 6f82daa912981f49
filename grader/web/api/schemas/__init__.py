"""The shapes of bodies and replies. They check types; services check values."""
