"""What a machine is: the frozen model, and the plan that fixes the order of its behaviour."""
