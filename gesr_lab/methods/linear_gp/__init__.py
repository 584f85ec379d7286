"""Linear GP (Brameier and Banzhaf): a program is a list of register instructions."""
