"""Questions about the stored journeys. Every time in an answer is UTC."""
