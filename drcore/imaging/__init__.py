"""From a file's bytes to pixels, header facts and the network's input."""
