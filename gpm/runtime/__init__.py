"""What every algorithm runs on: the device, plans, memory, rounds and traces."""
