"""The routes under /api/v1. The pages make every change through them."""
