"""Results laid out for people: for the terminal, as HTML reports, and as frames and notebook tables."""
