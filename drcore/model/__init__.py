"""Networks, model bundles and the runtimes that execute them."""
