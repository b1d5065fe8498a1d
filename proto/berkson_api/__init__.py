"""The schema (`v1`), its mapping to library objects (`mapping`), and what each RPC does (`handlers`)."""
