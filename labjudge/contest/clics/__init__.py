"""The CLICS Contest API's objects: we write version 2023-06, and read older and newer too."""
