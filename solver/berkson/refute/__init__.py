"""Ways to two models that give the same data and different answers. None is trusted."""
