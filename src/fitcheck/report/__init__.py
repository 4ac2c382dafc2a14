"""From a result to a terminal report, a document, JSON or a picture."""
