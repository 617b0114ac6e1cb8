"""What the plugin adds to AllenNLP training: pre-training, adaptation and experiments."""
