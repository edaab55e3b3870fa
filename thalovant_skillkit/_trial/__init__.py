"""`thalovant-skillkit test`: tries a skill's wheel in an environment for each stack.

pytest and the plugin run there, as processes. Nothing here imports either.
"""
