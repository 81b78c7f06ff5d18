"""Access to the shop's orders: the OrderSource interface, its adapters and field normalization."""
