PERFORM set_config('search_path', callers_path, true), set_config('check_function_bodies', callers_check, true);
END
$install$;
