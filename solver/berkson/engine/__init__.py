"""The operations that users call, and the pool of workers behind them."""
