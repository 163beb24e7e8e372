"""The survey as a workbook that can go to a client."""
