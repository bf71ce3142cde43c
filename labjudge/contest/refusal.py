"""What the contest says to a request that it will not carry out."""


class Refusal(Exception):
    """Nothing has changed. The message is a sentence for whoever asked."""


class TooFast(Refusal):
    """The same request will do later."""
