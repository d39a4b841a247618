"""The clients for SES, SMTP, SQS, SNS, S3 and other services. They translate each provider's terms into ours."""
