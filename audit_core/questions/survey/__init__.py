"""Which public libraries keep their promise?"""
