"""What carries packets: UDP, and simulated links."""
