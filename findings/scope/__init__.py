"""What curators have decided is counted, and under which name: merged and grouped drugs, and excluded posts."""
