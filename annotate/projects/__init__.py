"""Projects: making, configuring and erasing them."""
