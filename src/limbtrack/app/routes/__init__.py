"""What the page may ask of the server."""
