"""mostlyai-engine."""
