"""Model connections and prices."""
