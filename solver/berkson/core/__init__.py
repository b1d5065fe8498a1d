"""What questions, proofs and answers are made of."""
