"""What is concluded: counts, checking, audits and the study report."""
