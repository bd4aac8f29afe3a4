"""One pipeline that brings posts, terms and vocabularies in from files, and takes them out again."""
