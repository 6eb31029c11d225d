"""What the engine found, as data. The public classes add the methods that render it."""
