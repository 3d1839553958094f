"""The tasks in conf/task/ that need more than one public function of the library."""
