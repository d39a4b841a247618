"""How records lie in DynamoDB, whatever their kind: items, versions, indexes and conditional writes."""
