from thalovant_conformance.suites.intent_1.conftest import library, loader, shipped

__all__ = ["library", "loader", "shipped"]
