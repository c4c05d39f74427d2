"""What a game declares: fields, records and the schema, and their values as cells."""
