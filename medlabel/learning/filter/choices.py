"""The filters that users choose between. Importing this loads no heavy library."""

DEFAULT, SVM, BERT = FILTERS = ("default", "svm", "bert")
# A filter needs this many posts that report a side effect, and as many that do not.
FEWEST = 5
