"""The webhooks of chats and programs."""
