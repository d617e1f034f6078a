"""The checks that weigh what the steps found."""
