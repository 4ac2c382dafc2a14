"""One file for each question: inputs in, a frozen result out."""
