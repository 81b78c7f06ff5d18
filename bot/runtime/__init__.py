"""The worker, periodic tasks, leader election and monitoring."""
