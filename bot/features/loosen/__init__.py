"""`/loosen`: a pull request that widens a tolerance, in place of a skip."""
