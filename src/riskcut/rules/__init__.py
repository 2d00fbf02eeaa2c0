"""Policy rules: read them, search for them, and measure them."""
