"""Records a run step by step, by rewriting the subject so that it reports on itself."""
