"""The CRF: its features, training and decoding.

Three words recur. A *channel* is one kind of feature, such as the word or its spelling. A *type* is a group of tokens
that have the same features in a channel, such as all uses of “pain”. A *slot* is the place, relative to the token
being tagged, at which a channel is read. So a trained CRF is one table of type × slot × tag for each channel.
"""
