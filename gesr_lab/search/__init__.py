"""What all methods share: settings, training rows, selection and constant fitting."""
