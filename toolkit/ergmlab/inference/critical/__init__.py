"""Critical values for any null: exact where its law is in reach, and else bounded, expanded or simulated."""
