"""Sentences that teach verb senses which EWT lacks. assets/roles.md says where they come from."""
