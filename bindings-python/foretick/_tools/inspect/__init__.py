"""Says why a recorded match felt as it did."""
