"""Scripted skills, plugins and clients. They provoke a component and are never judged."""
