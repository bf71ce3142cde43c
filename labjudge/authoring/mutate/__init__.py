"""Which slips would a problem's cases miss?"""
