"""What every page is drawn with: the controls, their settings in the address, and text and charts."""
